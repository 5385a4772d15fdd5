import { violatedConstraint } from '@/lib/store/store-error';
import { nameTaken } from './control-error';

/** Names differ in more than letter case. The store's index decides, so two requests at once cannot both win. */
export async function refusingTakenName<Result>(
  what: 'source' | 'pipeline',
  name: string,
  write: Promise<Result>,
): Promise<Result> {
  try {
    return await write;
  } catch (error) {
    throw violatedConstraint(error) === `${what}s_name` ? nameTaken(what, name) : error;
  }
}
