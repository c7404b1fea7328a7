import { messageOf } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { isReplaceable, publishBatch, writeDocument } from "../report/publish.ts";
import type { Report } from "../report/report.ts";

/** `--report` of a batch, which a reader may open at any moment. */
export class BatchReportFile {
  private waiting?: readonly Report[];
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly events: Events,
  ) {}

  /** Reports that come while others are being written replace those that wait. */
  update(reports: readonly Report[]): void {
    if (!this.waiting) this.writing = this.writing.then(() => this.write());
    this.waiting = reports;
  }

  async publish(reports: readonly Report[]): Promise<void> {
    await this.writing;
    await publishBatch(this.path, reports);
  }

  private async write(): Promise<void> {
    const reports = this.waiting;
    this.waiting = undefined;
    try {
      // A pipe gets one document, at the end.
      if (await isReplaceable(this.path)) await writeDocument(this.path, reports);
    } catch (error) {
      this.events.warn(`${this.path} is not current: ${messageOf(error)}`);
    }
  }
}
