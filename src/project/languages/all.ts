import type { Language } from "../language.ts";
import { GO } from "./go.ts";
import { JAVA } from "./java.ts";
import { NODE } from "./node.ts";
import { PHP } from "./php.ts";
import { PYTHON } from "./python.ts";
import { RUBY } from "./ruby.ts";
import { RUST } from "./rust.ts";

/** The first that a project uses gives the base, so those that depend most on their own system come first. */
export const LANGUAGES: readonly Language[] = [PHP, RUBY, PYTHON, JAVA, GO, RUST, NODE];
