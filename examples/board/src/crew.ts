/** The notification with which the page starts and stops the scripted agents: `{ on: boolean }`. */
export const CREW_WANTED = 'crew_wanted';

export const CREW = ['writer', 'planner', 'tidier'] as const;
