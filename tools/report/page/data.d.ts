// What html.c embeds in the page. `summary` is the top level of --format json.

type Unit = "count" | "bytes" | "time";
type Figures = Record<string, number>;

interface Metric {
  key: string;
  title: string;
  unit: Unit;
  slot: number; // in a row's figures
}

// `max` is 0 where the row has none.
type Row = [
  name: string, place: string, via: string, max: number, maxIsAtLeast: number,
  now: number[], base?: number[],
];

interface PageData {
  summary: Summary;
  metrics: Metric[];
  metric: string; // --sort, or ""
  group: string;
  tables: Record<string, Row[]>;
  // The tree of page/flame.h. A box's parent is its own number less its distance.
  labels: [name: string, place: string, origin: number][];
  boxLabels: number[];
  parentDistances: number[];
  // The profile, then the base of a diff: "ends" and each metric's key give a number a sample.
  samples: Record<string, number[] | undefined>[];
}

interface Point {
  start_ms: number;
  heap_bytes: number;
  mapped_bytes: number;
  rss_bytes: number;
  categories: Figures;
}

interface Bucket {
  min_bytes: number;
  max_bytes: number;
  count: number;
}

interface Summary {
  totals: Figures;
  processes: (Figures & { name: string; command: string; trigger: string; ending: string })[];
  categories: (Figures & { name: string })[];
  threads: (Figures & { name: string })[];
  own_memory: (Figures & { name: string })[];
  gaps: Figures;
  reallocs: Figures;
  timeline: { pid: number; end_ms: number; points: Point[] };
  sizes: { allocs: Bucket[]; copies: Bucket[] };
  failures: { cause: string; count: number; name: string; place: string }[];
  sampling: { sample_bytes: number; estimated: boolean; standard_error: Figures };
  rss: { bytes: number; parts: { title: string; bytes: number }[]; advice: string | null } | null;
  findings: { name: string; place: string; evidence: string }[];
  notices: string[];
  limits: { limit: string; value: number; allowed: number; broken: boolean }[];
  base?: { totals: Figures };
}
