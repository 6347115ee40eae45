"""A month's report from a shop's own exports, through the PyPI `mcp` client."""

import random
import re
import shutil
from collections import Counter

from mcp import Client, StdioServerParameters
from support import NOTEDOCK, PROJECT, Scratch, call

# The postcodes and prices in the workbook.
PRICES = {"04524": 1200, "13487": 300}


class MonthlyReport(Scratch):
    def export(self, month: int, chance: random.Random) -> Counter[str]:
        """Saves a month as a shop's site does, and gives what was paid for each product."""
        paid: Counter[str] = Counter()
        lines = [f"2030년 {month}월 주문 내역", "", "주문일,상품코드,수량,결제금액"]
        for _ in range(250):
            code, count = chance.choice(list(PRICES)), chance.randint(1, 90)
            amount = count * PRICES[code]
            paid[code] += amount
            lines.append(f'2030. {month}. {chance.randint(1, 28)}.,{code},{count},"{amount:,}원"')
        lines.append(f'합계,,,"{paid.total():,}원"')
        (self.folder / f"매출/{month}월.csv").write_bytes("\r\n".join(lines).encode("cp949"))
        return paid

    async def test_its_totals_match_an_independent_calculation(self) -> None:
        (self.folder / "매출").mkdir()
        chance = random.Random(1)
        paid = {month: self.export(month, chance) for month in range(1, 13)}
        workbook = PROJECT / "tests/e2e/documents/files/orders.xlsx"
        shutil.copy(workbook, self.folder / "매출/상품.xlsx")
        flags = [*self.serve(), "--sales", str(self.folder / "매출")]

        async with Client(StdioServerParameters(command=NOTEDOCK, args=flags)) as client:
            prompt = await client.get_prompt("sales_analyst_prompt", {"period": "2030년 3월"})
            (bounds,) = re.findall(r"BETWEEN '.{10}' AND '.{10}'", prompt.model_dump_json())
            schema = await client.call_tool("get_sales_schema")
            self.assertIn("[매출] 주문일", schema.model_dump_json())
            sql = f"""SELECT 상품코드, sum(결제금액), sum(수량 * price)
                FROM 매출 JOIN 상품 ON zip = 상품코드 WHERE date(주문일) {bounds} GROUP BY 1"""
            report = await call(client, "query_sales", sql=sql)
            year = await call(client, "query_sales", sql="SELECT sum(결제금액) FROM 매출")

        self.assertEqual(report["rows"], [[code, paid[3][code], paid[3][code]] for code in PRICES])
        self.assertEqual(year["rows"], [[sum(month.total() for month in paid.values())]])
