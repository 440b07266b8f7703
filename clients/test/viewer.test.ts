/** The viewer's tests. They share one browser, since it is slow to start. */
import { after, describe } from "node:test";
import { launchBrowser } from "./browser.js";
import { testEdits } from "./viewer/edits.js";
import { testMotion } from "./viewer/motion.js";
import { testOtherPages } from "./viewer/pages.js";
import { testSessions } from "./viewer/sessions.js";
import { testSights } from "./viewer/sights.js";

const browser = await launchBrowser();
describe("in a browser", { concurrency: 2 }, () => {
  after(() => browser.close());
  for (const define of [testSights, testSessions, testEdits, testMotion, testOtherPages])
    define(browser);
});
