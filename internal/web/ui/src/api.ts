import { fetchWithToken } from "./token";
import type { Answer, FreezeOrder, FreezeRights, Order } from "./wire";

export interface Result extends Answer {
  ok: boolean;
}

async function post(path: string, body: Order | FreezeOrder): Promise<Result> {
  try {
    const response = await fetchWithToken(path, { method: "POST", body: JSON.stringify(body) });
    const answer: Answer = await response.json();
    return { ok: response.ok, ...answer };
  } catch {
    return { ok: false, message: "No answer came, so the order may or may not have been given. Look before you try again." };
  }
}

export const giveOrder = (key: string, order: Order) => post(`/api/rollouts/${key}/orders`, order);

export const giveFreezeOrder = (order: FreezeOrder) => post("/api/freeze", order);

export async function readFreezeRights(namespace: string): Promise<FreezeRights> {
  const response = await fetchWithToken(`/api/freeze?${new URLSearchParams({ namespace })}`);
  return response.json();
}
