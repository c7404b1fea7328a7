/** An OAuth server whose refresh tokens work once. A second use of one revokes the whole login. */
export class SingleUseIssuer {
  /** The fields of each request for a renewal. */
  readonly renewals: Record<string, string>[] = [];
  private readonly first = Promise.withResolvers<void>();
  /** Resolves when the first renewal begins. */
  readonly asked = this.first.promise;
  private generation = 0;
  private isRevoked = false;

  /** `waitMs` leaves time for a second renewal to start. */
  constructor(private readonly waitMs = 500) {}

  get tokens() {
    return { access: `real-access-${this.generation}`, refresh: `real-refresh-${this.generation}` };
  }

  accepts({ headers }: Request) {
    return !this.isRevoked && this.generation > 0 && headers.get("authorization") === `Bearer ${this.tokens.access}`;
  }

  async renew(request: Request) {
    const text = await request.text();
    const fields = text.startsWith("{") ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text));
    this.renewals.push(fields);
    this.first.resolve();
    this.isRevoked ||= fields.refresh_token !== this.tokens.refresh;
    if (this.isRevoked) return Response.json({ error: "invalid_grant" }, { status: 400 });
    this.generation++;
    await Bun.sleep(this.waitMs);
    return Response.json({ access_token: this.tokens.access, refresh_token: this.tokens.refresh, expires_in: 3600 });
  }
}
