/** Lets a loop sleep until something calls `wake`. A call made while it is not asleep ends its next sleep at once. */
export class WakeUp {
  private isPending = false;
  private endSleep: (() => void) | undefined;

  readonly wake = (): void => {
    this.isPending = true;
    this.endSleep?.();
  };

  async sleep(atMostMs = Infinity): Promise<void> {
    if (!this.isPending) {
      const timer = atMostMs === Infinity ? undefined : setTimeout(this.wake, atMostMs);
      await new Promise<void>((resolve) => (this.endSleep = resolve));
      clearTimeout(timer);
    }
    this.isPending = false;
    this.endSleep = undefined;
  }
}
