/** The login form. A tab remembers its name, so a reload goes straight back into the game. */
import { Backend } from "./backend.js";
import { element, show } from "./hud.js";
import { Play } from "./play.js";

function leave(reason: string): void {
  sessionStorage.removeItem("name");
  sessionStorage.setItem("refusal", reason);
  location.reload();
}

function logIn(name: string): void {
  let play: Play | undefined;
  element("login").inert = true;
  const backend: Backend = new Backend(name, {
    onNews(news) {
      if (news.type !== "welcome") return play?.hear(news);
      // A second welcome may be from a new backend, with another world or another page.
      if (play) return location.reload();
      try {
        play = new Play(backend, news.name, news.terrainPort);
      } catch (error) {
        return leave(`This browser cannot draw the game. ${(error as Error).message}`);
      }
      sessionStorage.setItem("name", name);
      localStorage.setItem("name", name);
      element("login").hidden = true;
    },
    onLost: () => show(play ? "status" : "refusal", "Waiting for the game…"),
    onRefused: leave,
  });
}

const input = element("name") as HTMLInputElement;
input.value = localStorage.getItem("name") ?? "";
show("refusal", sessionStorage.getItem("refusal") ?? "");
sessionStorage.removeItem("refusal");
element("login").onsubmit = (event) => {
  event.preventDefault();
  logIn(input.value);
};

const remembered = sessionStorage.getItem("name");
if (remembered) logIn(remembered);
