export const SAMPLE_TROUBLES = ['write_burst', 'rejected_table', 'destination_outage', 'lost_slot'] as const;
export type SampleTrouble = (typeof SAMPLE_TROUBLES)[number];

export interface Sample {
  state: 'absent' | 'creating' | 'ready' | 'removing' | 'failed';
  /** What is being done now, while creating or removing. */
  progress: string | null;
  error: string | null;
  pipelineId: string | null;
  /** `wanted` is the switch; `active` follows once the runner has carried it out. */
  troubles: Record<SampleTrouble, { wanted: boolean; active: boolean }>;
}
