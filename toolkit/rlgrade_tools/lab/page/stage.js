// Draws carts. A pose is [position in metres, angle in radians, action], as in Gymnasium: a
// positive angle leans right, and action 1 pushes right.

const PIXELS_PER_METRE = 100;
const LONGEST_REPLAY_MS = 1200;

export const STEP_MS = 20;
export const AT_REST = [0, 0, null];

export const nextFrame = () => new Promise(requestAnimationFrame);

function point(arrow, direction) {
  arrow.setAttribute("display", direction ? "inline" : "none");
  arrow.setAttribute("transform", `scale(${direction || 1} 1)`);
}

/** Draw the last pose in full and the others faintly. `nudge` is the user's push: -1, 0 or 1. */
export function draw(poses, nudge = 0) {
  const carts = document.getElementById("carts");
  while (carts.children.length > poses.length) carts.lastChild.remove();
  while (carts.children.length < poses.length) {
    const cart = document.getElementById("cart-shape").cloneNode(true);
    cart.removeAttribute("id");
    carts.append(cart);
  }
  poses.forEach(([position, angle, action], index) => {
    const cart = carts.children[index];
    const ghost = index < poses.length - 1;
    cart.classList.toggle("ghost", ghost);
    cart.setAttribute("transform", `translate(${position * PIXELS_PER_METRE} 0)`);
    cart.querySelector(".hinged").setAttribute("transform", `rotate(${(angle * 180) / Math.PI})`);
    point(cart.querySelector(".arrow"), ghost || action === null ? 0 : 2 * action - 1);
    point(cart.querySelector(".nudge"), nudge);
  });
}

/** Show a batch of games in step while `wanted()`. Long games are sped up. */
export async function replay(games, wanted) {
  const shortestFirst = games.toSorted((one, other) => one.length - other.length);
  const steps = shortestFirst.at(-1).length;
  const stepMs = Math.min(STEP_MS, LONGEST_REPLAY_MS / steps);
  const began = performance.now();
  for (let step = 0; step < steps && wanted(); step = Math.floor((performance.now() - began) / stepMs)) {
    draw(shortestFirst.filter((game) => step < game.length).map((game) => game[step]));
    // A tab in the background gets no frames, and training must not wait for one.
    await Promise.race([nextFrame(), new Promise((resolve) => setTimeout(resolve, 100))]);
  }
}
