import { createRequire } from "node:module";

/** The text of `--help`, which is the same for every command. It is the full reference for the options. */
export const USAGE = `toolpipe puts a proxy between an MCP host (the application that runs the model) and its servers.
The proxy adapts each tool result to what that host can pass on to its model.

Usage:
  toolpipe install [HOST...] [OPTIONS]          put the proxy in front of your hosts' stdio servers
  toolpipe uninstall [HOST...] [OPTIONS]        restore those servers' entries
  toolpipe status [HOST...]                     show which servers use the proxy, and why others don't
  toolpipe proxy [OPTIONS] -- COMMAND ARGS...   run the proxy for a stdio server
  toolpipe proxy [OPTIONS] --url URL            run it for a Streamable HTTP or SSE server
  toolpipe proxy [OPTIONS] --config FILE        run it for all the servers in a file, served as one
  toolpipe check [OPTIONS] -- COMMAND ARGS...   report what is wrong with a server's tools and results
  toolpipe check --through 'COMMAND {server}'   report what another proxy or gateway loses
  toolpipe login URL [OPTIONS]                  log in to a remote server that uses OAuth
  toolpipe logout URL                           delete its tokens, and revoke them if the server can
  toolpipe view [FILE] [--out PAGE]             turn a recording of calls into an HTML page
  toolpipe probe                                run an MCP server that measures what a host shows its model
  toolpipe --help, -h                           print this text
  toolpipe --version, -v                        print the version

HOST is claude-code, claude-desktop, cline-cli, codex-cli, continue-cli, copilot-cli, cursor,
gemini-cli, kilo, kiro, opencode, qwen-code or vscode.

toolpipe install, toolpipe uninstall
  Edit your own and the current project's config files of each HOST, or of all hosts. They show the
  changes, ask first and back up each file. Restart the hosts afterwards.
  --server NAME             change only this server; may be repeated. A remote server, or a proxy
                            that was set up by hand, is changed only if it is named like this
  --dry-run                 show the changes without making them
  --yes, -y                 don't ask; needed if there is no terminal

  install also takes these options. It saves them in your settings, ~/.config/toolpipe/settings.jsonc,
  for all servers or for those that --server names:
  --use NAME                add a middleware, as with proxy --use; may be repeated
  --log                     log each call to ~/.local/state/toolpipe/log.jsonl, for toolpipe status
  --record                  record each call, with its arguments and results, to
                            ~/.local/state/toolpipe/recording.jsonl, for toolpipe view

toolpipe status
  Lists the servers of each HOST, or of all hosts, and says which can't start. It also shows your
  settings, saved results, logins and the totals of the log. It starts no server and changes nothing.

toolpipe proxy
  By default, the proxy repairs invalid results and adapts them to the host that it recognises. It cuts
  a result that is too long for that host, and saves all of it for the model to query. On stdio, it
  also reads your settings. A config overrides the settings, and these options override both.
  --config FILE             read servers and options from JSON with comments, YAML, TOML, a JS module
                            or a HOST's own config file; toolpipe/config.schema.json lists the keys
  --name NAME               the server's name in logs and recordings, and under "servers" in the settings
  --host NAME               adapt results for this HOST, or for one in the config's "profiles", whichever
                            client calls; "generic" suits any host. Without it, the results for an
                            unknown client are only repaired and kept under 10 MiB
  --use NAME                add a middleware from the list below, a plugin's package or a ./path to a
                            plugin; may be repeated. "none" turns the default processing off
  --use 'NAME={…}'          the same, with options as JSON, as in 'budget={"maxTokens":5000}'
  --meta-tools              hide the tools behind list_tools, describe_tool, filter_tools and call_tool
  --port N                  serve Streamable HTTP at /mcp instead of stdio; 0 picks a free port
  --listen ADDRESS          the address for --port (default 127.0.0.1); any but loopback needs a
                            bearer token for clients, in the variable TOOLPIPE_TOKEN
  --max-message-bytes N     fail a call whose message is larger (default 268435456, which is 256 MiB)
  --verbose                 describe each call on stderr: its host, duration, outcome, sizes and changes
  --log FILE                append a line of JSON for each call, without arguments or results
  --record FILE             append each call with its arguments and results, for toolpipe view
  --max-file-bytes N        the size at which a log or a recording is renamed to FILE.1, replacing the
                            previous one (default 67108864, which is 64 MiB)

  Middleware for --use, and what each does without options:
  annotation-preserver      keep the annotations of blocks that other middleware rebuilds
  budget                    cut a result at 25,000 tokens, and let the model read the rest
  call-log                  write a line of JSON for each call to stderr
  documents                 convert PDF and Office files to text
  envelope                  unwrap the results of a gateway's call_tool
  keep-alive                send progress every 10 seconds during a slow call
  media-gate                replace an image, audio or a file of over 1 MB as base64 with a link
  meta-forwarder            carry _meta between a request and the calls made for it
  rate-limit                allow each caller 60 calls a minute
  redact                    remove passwords, keys and tokens from results
  references                let the model pass a saved result to a tool by its URI
  repair                    fix results, listings and arguments that an SDK would reject
  resilience                retry and timeout together
  retry                     try a failed call up to three times, if that is safe
  structured-merger         add structured content to the result's text
  telemetry                 emit OpenTelemetry spans and metrics, if an SDK is registered
  timeout                   end a call after 50 seconds
  tool-filter               offer only the read-only tools

toolpipe check
  Checks a server's list of tools, and the results of the tools that you name. It calls no other tool.
  --tool NAME               call this tool; may be repeated
  --args JSON               the arguments for the --tool before it, as a JSON object
  --read-only               call every tool that is marked read-only and needs no arguments
  --host NAME               call as this HOST, and count what it would lose as findings
  --show                    print what the model would get of each result, with and without the proxy
  --config FILE             take the servers, and the middleware for --show, from a config
  --through COMMAND         test a proxy or gateway instead, with a built-in server whose command replaces
                            {server}. It is reached over stdio, unless --url gives its address or COMMAND
                            has {port}, which becomes a free port. No shell is used
  --timeout SECONDS         how long to wait for each response (default 60, or 10 with --through)
  --json                    print the report as JSON

Options of both proxy and check, for a remote server
  --url URL                 connect to this Streamable HTTP or SSE server, instead of starting a COMMAND
  --header 'NAME: VALUE'    send this HTTP header; may be repeated
  --header-env NAME         send the environment variable NAME as the header NAME, which keeps a secret
                            off the command line; may be repeated
  --bearer-env NAME         send the environment variable NAME as the bearer token

toolpipe login
  Logs in through the browser, and saves the tokens for all of your proxies and for check.
  --scope SCOPE             request this scope instead of those that the server asks for; may be repeated
  --client-id ID            use an OAuth client that is already registered; by default toolpipe
                            registers one. Later logins use it too, until logout
  --client-secret-env NAME  the environment variable that holds that client's secret
  --redirect-uri URI        the loopback address that the browser returns to, such as
                            http://127.0.0.1:8765/callback (default: a free port)
  --config FILE             take the options above from this server's "oauth" in a config
  --no-browser              print the address of the login page without opening it. Otherwise the
                            variable BROWSER may name the program that opens it
  --timeout SECONDS         how long to wait for you to log in (default 300)

toolpipe view
  Shows what the server sent and what the model got, for each call that --record has saved in FILE.
  Without FILE, it reads the recording that your settings name.
  --out PAGE, -o PAGE       the HTML file to write (default FILE.html)

toolpipe probe
  Add it to a host as a stdio server, with no proxy, and tell the model: "Run the toolpipe probe."
  It ends with a profile of that host, to paste into the proxy's config.

Exit status
  0  success
  1  check has findings; status found a broken file, or a server behind the proxy that can't start;
     install or uninstall could not change a file or could not ask; or a login failed
  2  the command could not run, as with a mistake in its options or its config`;

export function version(): string {
  return createRequire(import.meta.url)("toolpipe/package.json").version;
}
