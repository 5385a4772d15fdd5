// Every slot of a pipeline begins with its random ID. Storing the pipeline therefore records all of its slots before
// any exists, and no other installation's slot can be mistaken for one.

/** A pipeline's ID holds lower-case letters and digits only, at most 32, so that it fits in a slot's name. */
export function slotPrefix(pipelineId: string): string {
  return `tailrace_${pipelineId}_`;
}

export function mainSlotName(pipelineId: string): string {
  return `${slotPrefix(pipelineId)}main`;
}

export function isSlotOfAny(pipelineIds: readonly string[], slotName: string): boolean {
  return pipelineIds.includes(/^tailrace_([^_]+)_/.exec(slotName)?.[1] ?? '');
}

export function tableSyncSlotName(pipelineId: string, suffix: string): string {
  return `${slotPrefix(pipelineId)}sync_${suffix}`;
}

/** Of this installation or another. */
export function isPipelineSlot(name: string): boolean {
  return name.startsWith('tailrace_');
}
