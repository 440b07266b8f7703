import { execFileSync } from "node:child_process";
import { type BrowserContext, chromium } from "playwright-core";

export const [WIDTH, HEIGHT] = [800, 500];

export async function inBrowser(use: (context: BrowserContext) => Promise<void>) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? String(execFileSync("which", ["chromium"])).trim(),
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  });
  try {
    const context = await browser.newContext({ viewport: { width: WIDTH, height: HEIGHT } });
    context.setDefaultTimeout(90000);
    await use(context);
  } finally {
    await browser.close();
  }
}
