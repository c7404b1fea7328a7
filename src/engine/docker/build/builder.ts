import type { BuildOptions } from "../../images.ts";
import type { DockerCommand } from "../command.ts";

/** What the steps of one image build share. */
export interface Builder extends BuildOptions {
  readonly docker: DockerCommand;
  readonly scratch: string;
}
