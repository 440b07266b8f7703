import "./tutorial.test.js";
import "./browsers.test.js";
import "./backend.test.js";
