/** A problem with the machine or the configuration. Its message is one line that names the cause and the cure. */
export class SetupError extends Error {}
