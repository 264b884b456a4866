// The names that the hub reserves.

/** The handle of the lead, which forms a team for a goal. */
export const LEAD = "ask";
/** The asker of a room that was opened without a hub. */
export const LOCAL = "local";
/** The agent that serves templates and trials, which are known by their sources. */
export const UNLISTED_TEAMS = "unlisted-teams";
export const PATCH_NAME = "changes.patch";
