/** Sizes are in pixels, since the page decides what a rem is. */
export const STYLE = `
:host { all: initial; color-scheme: inherit; display: contents; }
* { box-sizing: border-box; margin: 0; padding: 0; }
[hidden] { display: none !important; }
.layer {
  --surface: light-dark(#fff, #20232b);
  --sunken: light-dark(#f3f4f6, #2b2f39);
  --line: light-dark(#e2e4e9, #383d49);
  --ink: light-dark(#191c24, #eef0f4);
  --faint: light-dark(#5f6573, #a3a9b7);
  --bad: light-dark(#b42318, #ff9a90);
  --warn: light-dark(#8a5200, #f2c069);
  position: fixed; inset: 0; width: auto; height: auto; border: 0; overflow: hidden;
  background: none; color: var(--ink); pointer-events: none;
  font: 13px/1.4 Inter, system-ui, sans-serif;
}
.outline, .dot, .prompt { --tint: light-dark(oklch(.53 .18 var(--hue)), oklch(.76 .14 var(--hue))); }

.outline { position: absolute; top: 0; left: 0; border: 2px solid var(--tint); }
.tag {
  position: absolute; top: -11px; left: 10px; display: flex; gap: 6px;
  width: max-content; max-width: max(100% - 20px, 120px); padding: 1px 8px; border-radius: 9px;
  background: var(--tint); color: light-dark(#fff, #14161c); font-size: 11.5px;
}
.at-top .tag { top: 2px; }
.tag .name { flex: none; max-width: 100%; }
.name { font-weight: 600; }
.name, .id, .note, .status, .summary, .method, .held span {
  min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; unicode-bidi: isolate;
}
:is(.note, .id, .footnote):empty { display: none; }

.panel, .prompt {
  position: absolute; max-width: calc(100% - 24px); border: 1px solid var(--line); border-radius: 14px;
  background: var(--surface); box-shadow: 0 10px 32px #0000001f, 0 1px 3px #00000014; pointer-events: auto;
}
.panel {
  right: 12px; bottom: 12px; display: flex; flex-direction: column-reverse;
  max-height: min(100% - 24px, 560px); overflow: hidden;
}
.panel.open { width: 328px; }
.left :is(.panel, .prompt) { right: auto; left: 12px; }
.top .panel { top: 12px; bottom: auto; flex-direction: column; }
.bar, .held { display: flex; flex: none; align-items: center; gap: 8px; padding: 6px 8px 6px 6px; }
.held { --hue: 155; max-width: 328px; padding-left: 14px; background: var(--sunken); }
.held span { flex: 1; }
.body { overflow: auto; overscroll-behavior: contain; border-bottom: 1px solid var(--line); scrollbar-width: thin; }
.top .body { border-top: 1px solid var(--line); border-bottom: 0; }

button {
  flex: none; min-height: 26px; padding: 3px 9px; border: 1px solid var(--line); border-radius: 8px;
  background: var(--surface); color: inherit; font: inherit; font-size: 12px; font-weight: 500; cursor: pointer;
}
button:hover { background: var(--sunken); }
button[aria-disabled=true] { opacity: .45; cursor: default; }
button.on, button.primary { border-color: var(--ink); background: var(--ink); color: var(--surface); }
button.danger { border-color: var(--bad); background: var(--bad); color: var(--surface); }
:focus-visible { outline: 2px solid light-dark(#2563eb, #8ab4ff); outline-offset: 1px; }
.toggle { display: flex; flex: 1; align-items: center; gap: 8px; padding: 5px 8px; border: 0; font-size: 13px; font-weight: 600; }
.arrow { width: 6px; height: 6px; border: solid var(--faint); border-width: 1.5px 0 0 1.5px; rotate: 45deg; translate: 0 1px; }
.open .arrow, .top .arrow { rotate: 225deg; translate: 0 -2px; }
.top .open .arrow { rotate: 45deg; translate: 0 1px; }
.dot { flex: none; width: 10px; height: 10px; border-radius: 50%; background: var(--tint); }
.dots { display: flex; }
.dots:not(:has(.dot:not([hidden]))) { display: none; }
.dots .dot { width: 14px; height: 14px; margin-right: -4px; border: 2px solid var(--surface); }

.writer { padding: 11px 14px 12px; }
.writer + .writer { border-top: 1px solid var(--line); }
header { display: flex; align-items: center; gap: 7px; }
header .name, header .id { flex: 0 1 auto; max-width: 45%; }
.id, .status, .summary, .footnote, .more, .wish, .rest, dt, .read { color: var(--faint); }
.id, .status, .actions, .message, .more, dl { font-size: 12px; }
.status { flex: 1 1 40px; text-align: right; }
.gone .dot { background: none; box-shadow: inset 0 0 0 2px var(--tint); }
.actions { min-height: 54px; margin: 5px 0 7px 17px; list-style: none; }
.gone .actions { min-height: 0; }
.actions li { display: flex; gap: 6px; line-height: 18px; }
.method { flex: none; max-width: 55%; }
.summary { flex: 1; }
.outcome { flex: none; color: var(--bad); font-weight: 500; }
:is([data-outcome=running], [data-outcome=asking], [data-outcome=paused]) .outcome { color: var(--warn); }
.buttons { display: flex; flex-wrap: wrap; gap: 5px; margin-left: 17px; }
.buttons button { padding-inline: 8px; }
.buttons :is(:first-child, :last-child) { min-width: 66px; }
.message { max-height: 72px; margin-left: 17px; overflow: hidden; overflow-wrap: anywhere; }
.message:not(:empty) { margin-top: 7px; }
.footnote { padding: 14px; }

.prompt { top: 12px; right: 12px; width: 328px; border: 2px solid var(--tint); }
.top .prompt { top: auto; bottom: 12px; }
.question { padding: 12px 13px 0; }
.wish { flex: none; }
.calls { max-height: 45vh; margin-top: 6px; overflow: auto; list-style: none; overflow-wrap: anywhere; scrollbar-width: thin; }
.calls li + li, .rest { margin-top: 12px; }
.calls p { font-size: 15px; font-weight: 600; }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 2px 12px; margin-top: 8px; padding: 8px 10px; border-radius: 8px; background: var(--sunken); }
dl:empty { display: none; }
dd { min-width: 0; font-family: ui-monospace, monospace; }
footer { display: flex; align-items: center; gap: 8px; padding: 12px 13px; }
footer button { padding: 6px 14px; font-size: 13px; }
.more { flex: 1; }

@media (pointer: coarse) { button { min-height: 36px; } }
@media (max-width: 480px) { .prompt { width: 100%; } .panel.open { width: 100%; max-height: 55%; } .open .held { max-width: none; } }
@media (forced-colors: active) { .dot { forced-color-adjust: none; } }
@media print { .layer { display: none; } }
`;
