import { createRequire } from "node:module";

export const USAGE = `Usage:
  toolpipe proxy [OPTIONS] -- COMMAND ARGS...   stand in front of a stdio server
  toolpipe proxy [OPTIONS] --url URL            ... of a Streamable HTTP or SSE server
  toolpipe proxy [OPTIONS] --config FILE        ... of the file's mcpServers, served as one
  toolpipe check [OPTIONS] -- COMMAND ARGS...   show what is wrong with a server's results (or --url URL)
  toolpipe check --through 'COMMAND {server}'   show what a proxy or gateway loses
  toolpipe probe                                be a stdio server that finds out what a host gives its model
  toolpipe install [HOST...] [OPTIONS]          put the proxy before the stdio servers in your hosts' configs
  toolpipe uninstall [HOST...] [OPTIONS]        take it out again
  toolpipe status [HOST...]                     show which servers are wrapped, the settings, and what was done
  toolpipe login URL [OPTIONS]                  log in to a remote server that uses OAuth
  toolpipe logout URL                           forget its tokens, and revoke them
  toolpipe view [FILE] [--out PAGE]             make an HTML page of a recording: that of the settings by default

Options of proxy:
  --name NAME              the server's name in logs and recordings, and under "servers" in the settings
  --config FILE            JSON with comments, YAML, or a JS module that exports a pipeline
                           TOML too, and the config of any host that install knows
  --use NAME               add a middleware, a plugin's package or a ./path; "none" takes the default stages out
  --use 'NAME={…}'         the same, with options as JSON
                           timeout, retry, rate-limit and call-log go by their own names
  --host NAME              give results the form that this host reads, whoever asks; by default the caller's own
                           "generic" is the form that any host can give a model
  --meta-tools             hide the tools behind list_tools, describe_tool, filter_tools and call_tool
  --port N                 serve Streamable HTTP at /mcp instead of stdio
  --listen ADDRESS         127.0.0.1 by default; any other needs a bearer token in TOOLPIPE_TOKEN
  --max-message-bytes N    fail the call of a larger message (268435456)
  --verbose                log each change to a result on stderr
                           and each call: its host and profile, duration, outcome and sizes
  --log FILE               add a line of JSON for each call, with no arguments or results
  --record FILE            add each call with its arguments and results, for toolpipe view
  --max-file-bytes N       the size at which a log or a recording moves to FILE.1 (67108864)

Options of check:
  --tool NAME              call this tool; may be repeated
  --args JSON              the arguments of the --tool before it
  --read-only              call every tool that is marked read-only and needs no arguments
  --through COMMAND        with {port} in it, or with --url, it is reached over HTTP
  --timeout SECONDS        how long to wait for each answer (60; 10 with --through)
  --json                   print JSON
  --show                   print what the model would get, with and without the proxy
  --host NAME              check for this host alone, and tell a proxy that it is this host
  --config FILE            take the servers, and the stages for --show, from a config

Options of both:
  --header 'NAME: VALUE'   send this with --url; may be repeated
  --header-env NAME        the same, with the value of the variable of that name
  --bearer-env NAME        send this variable's value as the bearer token

Options of install and uninstall:
  --server NAME            only this server, also if it is remote; may be repeated
  --dry-run                only show what would change
  --yes                    don't ask

Options of install, which it writes to ~/.config/toolpipe/settings.jsonc for all servers, or for --server:
  --use NAME               add a middleware; may be repeated
  --log                    log each call, for toolpipe status
  --record                 record each call with its arguments and results, for toolpipe view

Options of login:
  --scope SCOPE            ask for this, and not for what the server names; may be repeated
  --client-id ID           a client that is registered already; by default toolpipe registers one
  --client-secret-env NAME the variable that has that client's secret
  --redirect-uri URI       the loopback address that the client is registered with
  --config FILE            take those from the server's "oauth" in a config
  --no-browser             only print the address to open
  --timeout SECONDS        how long to wait for the browser (300)

check exits with 0 if all is clean, 1 if it has findings, and 2 if it could not run.`;

export function version(): string {
  return createRequire(import.meta.url)("toolpipe/package.json").version;
}
