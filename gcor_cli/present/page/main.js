// Start-up, and the theme.

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  if (heat.side) drawHeatMap();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
find("#theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
find("dialog").addEventListener("click", (event) => {
  const box = find("dialog").getBoundingClientRect();
  const isOutside = event.clientX < box.left || event.clientX > box.right || event.clientY < box.top || event.clientY > box.bottom;
  if (event.target === find("dialog") && isOutside) find("dialog").close();
});

setTheme(prefersDark.matches);
showFindings();
showSummary();
showPredictors();
showHeatMap();
showTable();
showDendrogram();
showMap();
