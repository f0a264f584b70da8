/** An answer other than success, which each protocol renders in its own way. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** The sandbox itself cannot start or save. The message is for the user. */
export class SandboxError extends Error {
  readonly code: "sandbox-state" | "sandbox-port";

  constructor(code: SandboxError["code"], message: string) {
    super(message);
    this.code = code;
  }
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function validationError(message: string): ApiError {
  return new ApiError(400, "ValidationError", message);
}

export function invalidParameter(message: string): ApiError {
  return new ApiError(400, "InvalidParameterException", message);
}

export function notFound(message: string): ApiError {
  return new ApiError(404, "ResourceNotFoundException", message);
}

export function inUse(message: string): ApiError {
  return new ApiError(409, "ResourceInUseException", message);
}

export function noSuchEntity(message: string): ApiError {
  return new ApiError(404, "NoSuchEntity", message);
}
