"""What makes a page hard to read, as a browser lays it out."""

_FAULTS = """() => {
  document.querySelectorAll("details").forEach(fold => { fold.open = true; });
  const faults = new Set(), boxes = [], edge = document.documentElement.clientWidth;
  const named = node => {
    const view = node.parentElement.closest(".ek-output, .eke-replies, main");
    return `'${node.data.trim().slice(0, 30)}' in '${view.innerText.trim().slice(0, 40).replace(/\\s+/g, " ")}'`;
  };
  if (document.documentElement.scrollWidth > edge) faults.add("overflow: the page scrolls sideways");

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
  for (let node; (node = texts.nextNode()); ) {
    if (!node.data.trim() || !node.parentElement.checkVisibility()) continue;
    const frame = {left: 0, right: edge, top: -Infinity, bottom: Infinity};
    for (let above = node.parentElement; above !== document.body; above = above.parentElement) {
      const clips = getComputedStyle(above).overflowX !== "visible", box = above.getBoundingClientRect();
      if (clips || above.matches(".ek-panel")) {
        Object.assign(frame, {left: Math.max(frame.left, box.left), right: Math.min(frame.right, box.right)});
      }
      if (clips) Object.assign(frame, {top: Math.max(frame.top, box.top), bottom: Math.min(frame.bottom, box.bottom)});
    }
    range.selectNodeContents(node);
    const lines = [...range.getClientRects()].filter(box => box.width > 1);
    // A space at the end of a line may hang over the edge.
    if (lines.some(box => box.right > frame.right + 5 || box.left < frame.left - 5)) {
      faults.add(`overflow: ${named(node)}`);
    }
    let block = node.parentElement;
    while (getComputedStyle(block).display === "inline") block = block.parentElement;
    if (lines.length > 3 && block.clientWidth < 110) faults.add(`squeezed: ${named(node)}`);
    for (const {left, right, top, bottom} of lines) {
      boxes.push({node, left, right, top: Math.max(top, frame.top), bottom: Math.min(bottom, frame.bottom)});
    }
  }

  boxes.sort((a, b) => a.top - b.top);
  boxes.forEach((box, at) => {
    for (let other, next = at + 1; (other = boxes[next]) && other.top < box.bottom - 5; next++) {
      const shared = Math.min(box.right, other.right) - Math.max(box.left, other.left);
      if (other.node !== box.node && shared > 2 && other.bottom - other.top > 5) {
        faults.add(`overprint: '${other.node.data.trim().slice(0, 30)}' and ${named(box.node)}`);
      }
    }
  });

  for (const chart of document.querySelectorAll("img.ek-chart")) {
    if (chart.clientWidth < 0.78 * chart.getAttribute("width")) faults.add(`shrunk: ${chart.alt.slice(0, 50)}`);
  }
  return [...faults];
}"""


def layout_faults(page):
    """With everything unfolded: text past an edge, over other text or in too thin a column, and shrunken charts."""
    return page.evaluate(_FAULTS)
