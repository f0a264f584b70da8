/** With these, no AWS client can find real credentials, a real endpoint or the instance metadata service. */
export const OFFLINE = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_REGION: "us-west-2",
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_PROFILE: "",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
};
