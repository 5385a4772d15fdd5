import { accepted, route } from '@/app/api/handler';
import { readSample } from '@/lib/control/read-sample';
import { setSampleWanted } from '@/lib/control/steer-sample';

export const GET = route('viewer', ({ store }) => readSample(store));

export const POST = route('admin', async ({ store }) => accepted(await setSampleWanted(store, true)));

export const DELETE = route('admin', async ({ store }) => accepted(await setSampleWanted(store, false)));
