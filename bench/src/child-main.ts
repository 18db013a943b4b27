const [module = "", name = "", args = "[]"] = process.argv.slice(2);
const exported = await import(module);
console.log(JSON.stringify(await exported[name](...JSON.parse(args))));
