'use client';

import { useQuery } from '@tanstack/react-query';
import { CalendarClock } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { useClock } from '@/components/status/clock';
import { RelativeTime } from '@/components/status/time';
import { Button } from '@/components/ui/button';
import { Field } from '@/components/ui/field';
import { Select } from '@/components/ui/select';
import { useRoleReason } from '@/lib/client/actor';
import { scheduleVerification, verificationScheduleQuery } from '@/lib/client/verification';
import { formatTime } from '@/lib/model/format';
import type { VerificationSchedule } from '@/lib/model/verification/api';
import { formatInterval, nextRunMs } from '@/lib/model/verification/schedule';

const OFF = 0;
const WEEK_HOURS = 168;
const INTERVALS = [1, 6, 24, WEEK_HOURS];
const QUIET_HOUR = 3;
const HOURS = Array.from({ length: 24 }, (_, hour) => ({
  value: String(hour),
  label: `${String(hour).padStart(2, '0')}:00`,
}));
const DAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'].map((label, day) => ({
  value: String(day),
  label,
}));

function intervalLabel(everyHours: number): string {
  return everyHours === OFF ? 'Never' : formatInterval(everyHours).replace('e', 'E');
}

/** That hour of that day of this week, in the browser's zone. */
function localTime(nowMs: number, day: number, hour: number): Date {
  const now = new Date(nowMs);
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + day - now.getDay(), hour);
}

interface ScheduleDialogProps {
  pipelineId: string;
  schedule: VerificationSchedule;
  onClose: () => void;
}

function ScheduleDialog({ pipelineId, schedule, onClose }: ScheduleDialogProps): ReactNode {
  const { nowMs } = useClock();
  const planned = schedule.nextAt === null ? null : new Date(schedule.nextAt);
  const [everyHours, setEveryHours] = useState(schedule.everyHours ?? OFF);
  const [day, setDay] = useState(planned?.getDay() ?? 0);
  const [hour, setHour] = useState(planned?.getHours() ?? QUIET_HOUR);
  const alignedTo = localTime(nowMs, day, hour);
  const request = everyHours === OFF ? { everyHours: null } : { everyHours, alignedTo: alignedTo.toISOString() };

  const intervals = [...new Set([OFF, ...INTERVALS, schedule.everyHours ?? OFF])].sort((a, b) => a - b);
  return (
    <ActionDialog
      verb="Set schedule"
      done="Set schedule"
      description="Each run reads every published row on both sides, so choose a quiet time. Saving does not restart the pipeline."
      request={() => scheduleVerification(pipelineId, request)}
      onClose={onClose}
    >
      <div className="flex flex-wrap gap-3 *:flex-1 *:basis-32">
        <Field label="Repeat">
          <Select
            value={String(everyHours)}
            onValueChange={(value) => setEveryHours(Number(value))}
            options={intervals.map((hours) => ({ value: String(hours), label: intervalLabel(hours) }))}
          />
        </Field>
        {everyHours === WEEK_HOURS && (
          <Field label="Day">
            <Select value={String(day)} onValueChange={(value) => setDay(Number(value))} options={DAYS} />
          </Field>
        )}
        {everyHours > 1 && (
          <Field label="Time">
            <Select value={String(hour)} onValueChange={(value) => setHour(Number(value))} options={HOURS} />
          </Field>
        )}
      </div>
      <p role="status" className="text-faint">
        {everyHours === OFF
          ? 'Data is verified only when someone asks for it.'
          : `Next run: ${formatTime(nextRunMs(everyHours, alignedTo.getTime(), nowMs), 'exact')}`}
      </p>
    </ActionDialog>
  );
}

export function ScheduleButton({ pipelineId }: { pipelineId: string }): ReactNode {
  const { data: schedule } = useQuery(verificationScheduleQuery(pipelineId));
  const { nowMs } = useClock();
  const needsOperator = useRoleReason('operator');
  const [editing, setEditing] = useState(false);
  return (
    <>
      {schedule?.everyHours && schedule.nextAt && (
        <p className="text-faint mr-1 max-sm:order-last max-sm:w-full">
          {intervalLabel(schedule.everyHours)} ·{' '}
          {Date.parse(schedule.nextAt) > nowMs ? (
            <>
              next <RelativeTime at={schedule.nextAt} future />
            </>
          ) : (
            'due, once the pipeline is running'
          )}
        </p>
      )}
      <Button
        icon={<CalendarClock />}
        disabledReason={needsOperator ?? (schedule ? null : 'The schedule has not been read yet.')}
        onClick={() => setEditing(true)}
      >
        {' '}
        Set schedule{' '}
      </Button>
      {editing && schedule && (
        <ScheduleDialog pipelineId={pipelineId} schedule={schedule} onClose={() => setEditing(false)} />
      )}
    </>
  );
}
