// A configuration file is made of the bodies that the API takes, so a field that a request gains can be set in a file
// too. IDs differ between installations, so the file has names in their place.
import { z } from 'zod';
import { updateThresholdsSchema } from '../alerts/api';
import { createChannelSchema } from '../alerts/channels';
import { createPipelineSchema, createSourceSchema, nameSchema } from '../api/requests';
import { verificationScheduleSchema } from '../verification/api';

/** For a file and for its plan's request. An export lists tables at about 0.3 MB for each 5,000, and has to fit. */
export const MAX_CONFIG_MB = 16;

const pipelineSchema = z.strictObject({
  ...createPipelineSchema.omit({ sourceId: true }).shape,
  source: nameSchema.describe('The name of a source, in this file or in the installation.'),
  running: z
    .boolean()
    .optional()
    .describe('Left out, a pipeline that has never run is started, and any other stays as it is.'),
  verificationSchedule: verificationScheduleSchema.optional(),
});

const channelSchema = z.strictObject({
  ...createChannelSchema.omit({ pipelineIds: true }).shape,
  pipelines: z.array(nameSchema).nullable().optional().describe('By name. Null is all of them, and [] is none.'),
});

function refuseNamesakes(items: { name: string }[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const [index, { name }] of items.entries()) {
    const message = `The name "${name}" is given twice. Names have to differ in more than letter case.`;
    if (seen.has(name.toLowerCase())) context.addIssue({ code: 'custom', path: [index, 'name'], message });
    seen.add(name.toLowerCase());
  }
}

/** YAML reads a heading with nothing below it as null, which here means that there are none. */
function section<Item extends z.ZodType<{ name: string }>>(item: Item): z.ZodOptional<z.ZodNullable<z.ZodArray<Item>>> {
  return z.array(item).max(1000).superRefine(refuseNamesakes).nullable().optional();
}

export const configSchema = z.strictObject({
  sources: section(createSourceSchema),
  pipelines: section(pipelineSchema),
  channels: section(channelSchema),
  thresholds: updateThresholdsSchema.nullable().optional(),
});
export type ConfigDocument = z.infer<typeof configSchema>;
export type SourceItem = z.infer<typeof createSourceSchema>;
export type PipelineItem = z.infer<typeof pipelineSchema>;
export type ChannelItem = z.infer<typeof channelSchema>;

export const planRequestSchema = z.strictObject({
  config: configSchema.describe('The file as JSON, with the values of its variables filled in.'),
  prune: z.boolean().optional().describe('Also delete what a section that the file has does not list.'),
});
export type PlanRequest = z.infer<typeof planRequestSchema>;
