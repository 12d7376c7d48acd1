export { Board, type Card, type Column } from './board.js';
export { boardApp, type BoardMethods } from './board-app.js';
