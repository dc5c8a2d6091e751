addEventListener("input", event => event.target.parentNode.style.setProperty("--at", event.target.value + "%"));

// Shows one figure over the whole window, or none.
function enlarge(figure) {
  const shown = document.querySelector(".large");
  shown?.classList.remove("large");
  figure?.classList.add("large");
  (figure ?? shown)?.querySelector(figure ? "[value=close]" : "[value=open]").focus();
}

function step(by) {
  const figures = [...document.querySelectorAll("figure:has(img)")];
  enlarge(figures.at((figures.indexOf(document.querySelector(".large")) + by) % figures.length));
}

addEventListener("click", ({ target }) => {
  if (target.matches("[value=open], .still img")) enlarge(target.closest("figure"));
  if (target.matches("[value=close]")) enlarge(null);
  if (target.matches("[value=previous], [value=next]")) step(target.value === "next" ? 1 : -1);
});

addEventListener("keydown", ({ key, target }) => {
  if (!document.querySelector(".large")) return;
  if (key === "Escape") enlarge(null);
  // On a slider, the arrows move the divider.
  if (!target.matches("input") && ["ArrowLeft", "ArrowRight"].includes(key)) step(key === "ArrowRight" ? 1 : -1);
});
