import { stringify } from "yaml";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";

/** The text of a tool named echo. */
export function manifest(fields: object) {
  const required = { name: "echo", display_name: "Echo", base_image: BASE_IMAGE, image_user: "node" };
  return stringify({ ...required, authentication: { method: "none" }, launch_command: ["sh"], ...fields });
}
