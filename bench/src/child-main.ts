// The program that `inChild` starts: it calls the function that its arguments name, and reports the return
// value.

const [module = "", name = "", args = "[]"] = process.argv.slice(2);
const exported = await import(module);
console.log(JSON.stringify(await exported[name](...JSON.parse(args))));
