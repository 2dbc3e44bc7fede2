
// A worst frame, enlarged. Flipping between the two pictures in one place shows what side by side hides.

const viewer = document.getElementById("viewer");
const [caption, enlarged] = viewer.children;
let flip;

function enlarge(picture) {
  const moment = picture.closest(".moment");
  const other = [...moment.querySelectorAll("img")].find((candidate) => candidate !== picture);
  flip = () => enlarge(other ?? picture);
  enlarged.src = picture.src;
  enlarged.alt = picture.alt;
  caption.textContent = other
    ? `The ${picture.alt} frame. Click it or press Space for the ${other.alt} one; Esc closes.`
    : "Esc closes.";
  if (!viewer.open) viewer.showModal();
}

for (const picture of document.querySelectorAll(".moment img")) {
  picture.addEventListener("click", () => enlarge(picture));
  picture.addEventListener("keydown", (event) => event.key === "Enter" && enlarge(picture));
}
viewer.addEventListener("click", (event) => (event.target === enlarged ? flip() : viewer.close()));
viewer.addEventListener("keydown", (event) => {
  if (event.key !== " ") return;
  event.preventDefault();
  flip();
});
