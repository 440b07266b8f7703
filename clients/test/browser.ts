import { execFileSync } from "node:child_process";
import { type BrowserContext, chromium } from "playwright-core";

export const [WIDTH, HEIGHT] = [800, 500];

export const launchBrowser = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM ?? String(execFileSync("which", ["chromium"])).trim(),
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"],
  });

export async function inBrowser(use: (context: BrowserContext) => Promise<void>) {
  const browser = await launchBrowser();
  try {
    const context = await browser.newContext({ viewport: { width: WIDTH, height: HEIGHT } });
    context.setDefaultTimeout(90000);
    await use(context);
  } finally {
    await browser.close();
  }
}

/** Runs in the viewer's page. Frames are slow without a GPU, so it gets none while it first loads. */
export function holdFrames() {
  const request = window.requestAnimationFrame;
  window.requestAnimationFrame = (draw) => {
    window.isReleased ||= document.getElementById("status").textContent.startsWith("live");
    if (window.isReleased || !document.body.dataset.role) return request(draw);
    return window.setTimeout(() => window.requestAnimationFrame(draw), 20);
  };
}
