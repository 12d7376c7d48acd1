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
.name { font-weight: 600; }
.name, .id, .note, .status, .summary, .method, .held span {
  min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; unicode-bidi: isolate;
}
:is(.note, .id, .status, .footnote):empty { display: none; }

.dock { position: absolute; inset: 12px; display: flex; flex-direction: column-reverse; align-items: end; justify-content: space-between; gap: 10px; }
.left .dock { align-items: start; }
.panel, .prompt {
  display: flex; max-width: 100%; overflow: hidden; border: 1px solid var(--line); border-radius: 14px;
  background: var(--surface); box-shadow: 0 10px 32px #0000001f, 0 1px 3px #00000014; pointer-events: auto;
}
.panel { flex-shrink: 1000; min-height: min-content; max-height: 560px; }
.panel.open { width: 328px; min-height: 52px; }
.panel, .body, .writers { display: flex; flex-direction: column-reverse; }
.top :is(.dock, .panel, .body, .writers) { flex-direction: column; }
.bar, .held { display: flex; flex: none; align-items: center; gap: 8px; padding: 6px 8px 6px 6px; }
.held { --hue: 155; max-width: 328px; padding-left: 14px; background: var(--sunken); }
.held span { flex: 1; }
.body { overflow: auto; overflow-anchor: none; overscroll-behavior: contain; border-bottom: 1px solid var(--line); scrollbar-width: thin; }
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
.writer:not(:last-child) { box-shadow: 0 -1px var(--line); }
.top .writer:not(:last-child) { box-shadow: 0 1px var(--line); }
header { display: flex; align-items: center; gap: 7px; }
header .id { flex: none; max-width: 40%; }
.id, .status, .summary, .footnote, .hint, .wish, dt, .read { color: var(--faint); }
.id, .status, .deeds, .hint, dl { font-size: 12px; }
.status { flex: 1 0 72px; text-align: right; }
.gone .dot { background: none; box-shadow: inset 0 0 0 2px var(--tint); }
.deeds { position: relative; height: 36px; margin: 5px 0 7px 17px; }
.deeds li { display: flex; gap: 6px; line-height: 18px; }
.method { flex: none; max-width: 55%; }
.summary { flex: 1; }
.outcome { flex: none; color: var(--bad); font-weight: 500; }
:is([data-outcome=running], [data-outcome=asking], [data-outcome=paused]) .outcome { color: var(--warn); }
.buttons { display: flex; flex-wrap: wrap; gap: 5px; margin-left: 17px; }
.buttons button { padding-inline: 8px; }
.buttons :is(:first-child, :last-child) { min-width: 66px; }
.message:not(:empty) { position: absolute; inset: 0; overflow: auto; background: var(--surface); line-height: 18px; overflow-wrap: anywhere; }
.footnote { padding: 14px; }

.prompt { flex-direction: column; width: 328px; max-height: 480px; border: 2px solid var(--tint); }
.question { padding: 12px 13px 2px; overflow: auto; overscroll-behavior: contain; overflow-wrap: anywhere; scrollbar-width: thin; outline-offset: -2px !important; }
.wish { flex: none; }
.step, .question > details { margin-top: 8px; }
.heading { font-size: 15px; font-weight: 600; }
summary { color: var(--warn); font: 500 12px/1.6 Inter, system-ui, sans-serif; cursor: pointer; }
dl { margin-top: 6px; padding: 7px 10px; border-radius: 8px; background: var(--sunken); }
dl:empty { display: none; }
.field { display: grid; grid-template-columns: 30% 1fr; gap: 10px; padding: 1px 0; }
dd { min-width: 0; font-family: ui-monospace, monospace; }
footer { display: flex; align-items: center; gap: 8px; padding: 12px 13px; }
footer button { padding: 6px 14px; font-size: 13px; }
.hint { flex: 1; }

@media (pointer: coarse) { button { min-height: 36px; } }
@media (max-width: 480px) { .prompt { width: 100%; } .panel.open { width: 100%; max-height: 55%; } .open .held { max-width: none; } }
@media (forced-colors: active) { .dot { forced-color-adjust: none; } }
@media print { .layer { display: none; } }
`;
