const { table } = await import(`./${process.argv[2]}.js`);
console.log(await table());
