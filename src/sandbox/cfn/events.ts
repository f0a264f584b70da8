import { randomUUID } from "node:crypto";
import type { Stack, StackEvent } from "../core/state.ts";

export const STACK_TYPE = "AWS::CloudFormation::Stack";

type Subject = Pick<StackEvent, "logicalId" | "physicalId" | "type" | "validation">;

export function recordEvent(stack: Stack, subject: Subject, status: string, reason?: string): void {
  const { logicalId, physicalId, type, validation } = subject;
  const { id: operationId, token } = stack.operation;
  const stamp = { id: randomUUID(), at: Date.now(), operationId, token };
  stack.events.push({ ...stamp, logicalId, physicalId, type, validation, status, reason });
}

export function setStatus(stack: Stack, status: string, reason?: string): void {
  stack.status = status;
  stack.reason = reason;
  recordEvent(stack, { logicalId: stack.name, physicalId: stack.id, type: STACK_TYPE }, status, reason);
}
