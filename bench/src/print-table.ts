// Prints the table of the module that the first argument names, for `npm run fidelity`.

const { table } = await import(`./${process.argv[2]}.js`);
console.log(await table());
