/** The fields that libraries give their errors. Any may hold anything. */
export interface ErrorShape {
  code?: unknown;
  name?: unknown;
  message?: unknown;
  syscall?: unknown;
  killed?: unknown;
  signal?: unknown;
  details?: unknown;
  metadata?: unknown;
  constructor?: { name?: unknown };
  status?: unknown;
  statusCode?: unknown;
  status_code?: unknown;
  httpStatus?: unknown;
  http_status?: unknown;
  response?: { status?: unknown; statusCode?: unknown } | null;
  $metadata?: { httpStatusCode?: unknown; attempts?: unknown } | null;
  cause?: unknown;
  original?: unknown;
  originalError?: unknown;
  errors?: unknown;
}
