// The engine in a process of its own, with no runner or state store, so that a test can kill it for real.
import { subscribe } from 'node:diagnostics_channel';
import { destinationOpener } from '@/lib/destinations/registry';
import { FAILPOINT_CHANNEL } from '@/lib/engine/contract/failpoint';
import { runPipeline } from '@/lib/engine/run-pipeline';
import { askingRunner, cutoverSaver } from '@/lib/runner/ask-runner';

let pipeline;
let dieAt;

subscribe(FAILPOINT_CHANNEL, (name) => {
  if (name === dieAt) process.kill(process.pid, 'SIGKILL');
});

const report = () => new Promise((sent) => process.send(pipeline.takeReport(), sent));

process.on('disconnect', () => process.exit(1));
process.on('message', async (message) => {
  if ('dieAt' in message) dieAt = message.dieAt;
  if (message.assignment) {
    const ask = askingRunner();
    pipeline = runPipeline(message.assignment, message.desired, destinationOpener(message.destination, ask), {
      saveCutover: cutoverSaver(ask),
    });
    setInterval(report, 50);
  } else if (message.desired) {
    pipeline.setDesired(message.desired);
  } else if (message.stop) {
    await pipeline.stop();
    await report();
    process.exit(0);
  }
});
