// Reads a Mach-O program's code signature. macOS kills a program when a page does not match its hash there.
const MACH_O_64 = 0xfeedfacf;
const HEADER_BYTES = 32;
const LC_CODE_SIGNATURE = 0x1d;
const CODE_DIRECTORY = 0xfade0c02;
const HASHES: Readonly<Record<number, "sha1" | "sha256">> = { 1: "sha1", 2: "sha256" };

/** What is wrong with the signature, or nothing when it covers the whole program and every page matches. */
export function signatureFault(program: Buffer): string | undefined {
  const start = signatureOffset(program);
  if (start === undefined) return "it has no signature";
  const signature = program.subarray(start);
  const directories = Array.from({ length: signature.readUInt32BE(8) }, (_, index) =>
    signature.subarray(signature.readUInt32BE(16 + 8 * index)),
  ).filter((blob) => blob.readUInt32BE(0) === CODE_DIRECTORY);
  if (directories.length === 0) return "its signature lists no pages";
  return directories.map((directory) => directoryFault(directory, program.subarray(0, start))).find(Boolean);
}

function signatureOffset(program: Buffer): number | undefined {
  if (program.readUInt32LE(0) !== MACH_O_64) return undefined;
  let command = HEADER_BYTES;
  for (let left = program.readUInt32LE(16); left > 0; left--) {
    if (program.readUInt32LE(command) === LC_CODE_SIGNATURE) return program.readUInt32LE(command + 8);
    command += program.readUInt32LE(command + 4);
  }
  return undefined;
}

function directoryFault(directory: Buffer, code: Buffer): string | undefined {
  const firstHash = directory.readUInt32BE(16);
  const pages = directory.readUInt32BE(28);
  const signedBytes = directory.readUInt32BE(32);
  const hashBytes = directory.readUInt8(36);
  const algorithm = HASHES[directory.readUInt8(37)];
  const pageBytes = 2 ** directory.readUInt8(39);
  if (!algorithm) return "its signature uses an unknown hash";
  if (signedBytes !== code.length || pages !== Math.ceil(code.length / pageBytes)) {
    return `its signature covers ${signedBytes} of ${code.length} bytes`;
  }
  for (let page = 0; page < pages; page++) {
    const hash = Bun.CryptoHasher.hash(algorithm, code.subarray(page * pageBytes, (page + 1) * pageBytes));
    const at = firstHash + page * hashBytes;
    if (!hash.equals(directory.subarray(at, at + hashBytes))) return `page ${page} does not match its signature`;
  }
  return undefined;
}
