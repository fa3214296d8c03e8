// A pretend build. Like many real ones, it carries on after a failure, so its last lines do not say what went wrong.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { total } from "./cart.js";

const PAGES = 1200;
const CART_PAGE = 300;
const PAGES_PER_STEP = 50;

function render(page) {
  if (page === CART_PAGE) return `cart.html, whose total is ${total([{ price: 5, quantity: 3 }])}`;
  return `products/${page}.html`;
}

for (let page = 1; page <= PAGES; page++) {
  try {
    console.log(`rendered ${render(page)}`);
  } catch (error) {
    console.log(error.stack);
    process.exitCode = 1;
  }
  if (page % PAGES_PER_STEP === 0) {
    // A line like this one becomes a progress bar in the dashboard.
    console.log(JSON.stringify({ progress: { current: page, total: PAGES } }));
    await sleep(150);
  }
}

if (!process.exitCode) writeFileSync("deployed-at", String(Date.now()));
console.log(process.exitCode ? "Nothing was uploaded." : "Uploaded shop 1.0.1.");
