
// The worst frames: a wipe between the two pictures, their difference, the maps, and a zoom into any of them.

const MAX_ZOOM = 8;
const DIFFERENCE_GAIN = 5;

function drawDifference(sheet) {
  const [reference, distorted] = sheet.querySelectorAll("img");
  const [width, height] = [reference.naturalWidth, reference.naturalHeight];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.dataset.layer = "difference";
  const pen = canvas.getContext("2d");
  pen.drawImage(reference, 0, 0);
  pen.globalCompositeOperation = "difference";
  pen.drawImage(distorted, 0, 0, width, height);
  const pixels = pen.getImageData(0, 0, width, height);
  pixels.data.forEach((value, at) => (pixels.data[at] = value * DIFFERENCE_GAIN));
  pen.putImageData(pixels, 0, 0);
  sheet.append(canvas);
}

// Returns the middle of its worst cell, as shares of the picture's sides.
function drawMap(canvas) {
  const cells = unpack(Uint8ClampedArray, canvas.dataset.cells);
  canvas.getContext("2d").putImageData(new ImageData(cells, canvas.width), 0, 0);
  let worst = 0;
  for (let cell = 0; cell < cells.length / 4; cell++) if (cells[4 * cell + 3] > cells[4 * worst + 3]) worst = cell;
  return [((worst % canvas.width) + 0.5) / canvas.width, (Math.floor(worst / canvas.width) + 0.5) / canvas.height];
}

function bringToLife(stage) {
  const moment = stage.closest(".moment");
  const [sheet, slider, zoomButton] = [".sheet", "input", ".zoom"].map((name) => moment.querySelector(name));
  const views = [...moment.querySelectorAll("[data-view]")];
  const [worstSpot] = [...sheet.querySelectorAll("canvas")].map(drawMap);
  let zoom = 1;

  // The edge keeps its place on the screen while the picture moves under it.
  const wipe = () => sheet.style.setProperty("--edge", `${stage.scrollLeft + (slider?.value ?? 0) * stage.clientWidth}px`);

  function choose(button) {
    const { view, caption } = button.dataset;
    if (view === "difference" && !sheet.querySelector("[data-layer=difference]")) drawDifference(sheet);
    for (const other of views) other.ariaPressed = other === button;
    for (const layer of sheet.querySelectorAll("canvas")) layer.hidden = layer.dataset.layer !== view;
    moment.dataset.showing = view;
    moment.lastElementChild.textContent = caption;
    wipe();
  }

  function zoomTo([x, y]) {
    stage.style.aspectRatio = `${sheet.clientWidth} / ${sheet.clientHeight}`;
    zoom = zoom < MAX_ZOOM ? 2 * zoom : 1;
    sheet.style.width = `${100 * zoom}%`;
    stage.classList.toggle("zoomed", zoom > 1);
    zoomButton.textContent = `Zoom ${zoom}×`;
    stage.scrollTo(x * sheet.clientWidth - stage.clientWidth / 2, y * sheet.clientHeight - stage.clientHeight / 2);
    wipe();
  }

  const shareAt = (x, y) => [(stage.scrollLeft + x) / sheet.clientWidth, (stage.scrollTop + y) / sheet.clientHeight];
  zoomButton.addEventListener("click", () => zoomTo((zoom === 1 && worstSpot) || shareAt(stage.clientWidth / 2, stage.clientHeight / 2)));
  sheet.addEventListener("click", ({ clientX, clientY }) => {
    const { left, top } = stage.getBoundingClientRect();
    zoomTo(shareAt(clientX - left, clientY - top));
  });
  for (const button of views) button.addEventListener("click", () => choose(button));
  slider?.addEventListener("input", wipe);
  stage.addEventListener("scroll", wipe);
  addEventListener("resize", wipe);
  choose(views[0]);
}

document.querySelectorAll(".stage").forEach(bringToLife);
