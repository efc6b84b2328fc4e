"""The floor: aiohttp and nothing else. It stores nothing."""

import asyncio
import csv
import sys
from pathlib import Path

import aiohttp


async def main(url, cases_file, concurrency):
    with Path(cases_file).open(encoding="utf-8") as stream:
        cases = iter(list(csv.DictReader(stream)))
    passed = 0

    async def work(session):
        nonlocal passed
        for case in cases:
            body = {"model": "test-model", "messages": [{"role": "user", "content": case["input"]}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                reply = await response.json()
            passed += reply["choices"][0]["message"]["content"] == case["expected"]

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(int(concurrency))))
    print(passed)


asyncio.run(main(*sys.argv[1:]))
