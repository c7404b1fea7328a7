import type { Socket, SocketHandler, TCPSocketListener } from "bun";

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

/** Listens on one port and carries each admitted connection to `target`, byte for byte. */
export function startRelay(
  listen: Endpoint,
  target: Endpoint,
  admits: (address: string) => boolean,
): TCPSocketListener<Side> {
  return Bun.listen<Side>({
    hostname: listen.host,
    port: listen.port,
    allowHalfOpen: true,
    socket: {
      ...HANDLERS,
      open(socket) {
        const client = new Side();
        socket.data = client;
        if (!admits(socket.remoteAddress)) return void socket.terminate();
        client.attach(socket);
        const upstream = client.peer;
        const handlers = { ...HANDLERS, open: (opened: Socket<Side>) => upstream.attach(opened) };
        Bun.connect({
          hostname: target.host,
          port: target.port,
          allowHalfOpen: true,
          data: upstream,
          socket: handlers,
        }).catch(() => upstream.closed());
      },
    },
  });
}

const HANDLERS: SocketHandler<Side> = {
  data: ({ data: side }, chunk) => side.peer.send(chunk),
  drain: ({ data: side }) => side.flush(),
  end: ({ data: side }) => side.ended(),
  close: ({ data: side }) => side.closed(),
  error: (socket) => socket.terminate(),
};

/** One socket of a relayed connection, with what waits to be written to it. `socket.write` does not buffer. */
class Side {
  readonly peer: Side;
  private socket?: Socket<Side>;
  private queue: Uint8Array[] = [];
  private hasEnded = false;
  private isShutDown = false;
  private isClosed = false;

  constructor(peer?: Side) {
    this.peer = peer ?? new Side(this);
  }

  attach(socket: Socket<Side>): void {
    this.socket = socket;
    socket.setNoDelay(true);
    this.flush();
  }

  send(chunk: Uint8Array): void {
    if (this.isClosed) return;
    const written = this.socket && this.queue.length === 0 ? this.socket.write(chunk) : 0;
    if (written < 0) {
      this.socket?.terminate();
    } else if (written < chunk.length) {
      this.queue.push(chunk.slice(written));
      this.peer.socket?.pause();
    }
  }

  flush(): void {
    const { socket, peer, queue } = this;
    if (!socket || this.isClosed) return;
    for (let chunk = queue[0]; chunk; chunk = queue[0]) {
      const written = socket.write(chunk);
      if (written < 0) return void socket.terminate();
      if (written < chunk.length) {
        queue[0] = chunk.subarray(written);
        return;
      }
      queue.shift();
    }
    if (peer.isClosed) {
      // A paused socket never sees its own end, and would stay open.
      socket.resume();
      socket.close();
    } else if (peer.hasEnded && !this.isShutDown) {
      this.isShutDown = true;
      socket.shutdown();
    } else {
      peer.socket?.resume();
    }
  }

  ended(): void {
    this.hasEnded = true;
    this.peer.flush();
  }

  closed(): void {
    this.isClosed = true;
    this.queue = [];
    this.peer.flush();
  }
}

/** Whether something accepts connections at an endpoint. */
export async function isListening({ host, port }: Endpoint): Promise<boolean> {
  try {
    (await Bun.connect({ hostname: host, port, socket: { data() {} } })).end();
    return true;
  } catch {
    return false;
  }
}
