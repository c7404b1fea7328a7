import type { HostLogin } from "../../support/host-login.ts";

/** The login cannot be used until the user does something. The sandbox is told, so it never quotes a token. */
export class LoginError extends Error {
  constructor({ name, signIn }: HostLogin, problem: string) {
    super(`${name} ${problem}. The user can sign in again on their machine with: ${signIn}`);
  }
}
