// A formula or an output that scrolls sideways must be reachable by keyboard. The theme sees to
// code blocks and tables, but only to those that overflow before any math is typeset or unfolded.
window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    }
  });
  const boxes = "div.math, mjx-container[display], pre, .cell_output, .pst-scrollable-table-container";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) observer.observe(box);
});
