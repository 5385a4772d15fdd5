/** Lets one loop sleep until there is news. News that comes while it is busy ends its next sleep at once. */
export class Wakeup {
  #hasNews = false;
  #endSleep: (() => void) | undefined;

  readonly wake = (): void => {
    this.#hasNews = true;
    this.#endSleep?.();
  };

  async sleep(atMostMs: number): Promise<void> {
    if (!this.#hasNews) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, atMostMs);
        this.#endSleep = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    this.#hasNews = false;
  }
}
