/** What a request can wait behind: a lock, a place in line, or its writer's earlier write. */
export interface Obstacle {
  sleepers: Set<() => void> | undefined;
}

/** Each looks again for itself, so waking one too many does no harm. */
export function wakeSleepers(obstacle: Obstacle): void {
  const { sleepers } = obstacle;
  obstacle.sleepers = undefined;
  if (sleepers) for (const wake of sleepers) wake();
}
