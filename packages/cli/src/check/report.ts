/** What a check has found, for programs and for people. */
export interface Report {
  isClean: boolean;
  data: object;
  text: string;
}
