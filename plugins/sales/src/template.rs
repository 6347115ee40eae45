//! The layout of a sales report: the operator's, or a built-in one.

use notedock_sdk::{settings, tool};

const ENGLISH: &str = "\
# Sales report: {period}

## 1. Orders and revenue
- Orders: {total_orders}
- Revenue: {total_revenue}
- Change from the period before: {change}

## 2. By product and customer
| Product | Quantity | Revenue | Share |
|---|---:|---:|---:|

| Customer | Orders | Revenue | Share |
|---|---:|---:|---:|

## 3. Spikes and drops

## 4. Three insights

## 5. Proposals for next month
";

const KOREAN: &str = "\
# 매출 보고서: {period}

## 1. 주문과 매출
- 주문 수: {total_orders}
- 매출: {total_revenue}
- 직전 기간 대비: {change}

## 2. 제품별·고객별 분석
| 제품 | 수량 | 매출 | 비중 |
|---|---:|---:|---:|

| 고객 | 주문 수 | 매출 | 비중 |
|---|---:|---:|---:|

## 3. 급증과 급감

## 4. 인사이트 세 가지

## 5. 다음 달 제안
";

/// Gives the layout to follow in a sales report.
#[tool(title = "Get the report template", read_only)]
pub fn get_report_template() -> String {
    settings::get("report_template").unwrap_or_else(|| settings::localized(ENGLISH, KOREAN).into())
}
